"""How closely synthetic images follow real ones: statistics, and the networks they use."""
