"""Reference samples: drawing them, their designs and estimators, and where to label next."""
