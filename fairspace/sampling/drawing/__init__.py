"""Drawing a probability sample from a map: strata, points per stratum, spatial balance and later rounds."""
