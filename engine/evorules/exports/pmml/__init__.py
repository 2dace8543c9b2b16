"""A rule set as a PMML 4.4 document."""
