"""Yield prediction (He et al., section 18.5), on the same loop as classification."""
