"""Features, GSP-PCL, classifiers, naming and scores."""
