"""The LSTM-attention ensemble, with the physics and the shift between years of He et al., section 18.5."""
