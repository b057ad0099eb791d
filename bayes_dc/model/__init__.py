"""The specification, the evidence, the PyMC graph and the samplers. Nothing else imports PyMC."""
