"""These checks look at a whole preset, once each of its tables has been read."""
