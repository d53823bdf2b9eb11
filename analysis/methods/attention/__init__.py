"""Visual attention (Itti et al., 1998) with learned fusion (Kouchaki and Nasrabadi, 2012)."""
