# The public schema of dataset=foursquare. The unit is a trip, so people are not protected.
format: 4
tables:
  trips:
    key: tid
  points:
    parent: trips
    order: time
    columns:
      time: {kind: integer, bounds: [0, 167], special: [], missing: []}   # the hour of the week
      lat: {kind: latitude, bounds: [40.5, 41.0], special: [], missing: []}
      lon: {kind: longitude, bounds: [-74.3, -73.65], special: [], missing: []}
      category: {kind: integer, bounds: [0, 9], special: [], missing: []}
