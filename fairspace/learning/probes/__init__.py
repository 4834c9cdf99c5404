"""Strategies that inject bias on purpose (He et al., sections 18.4.3 and 18.4.4)."""
