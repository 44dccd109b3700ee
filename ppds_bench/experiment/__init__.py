"""An experiment file: the runs that it needs, and the tables and figures that it asks for."""
