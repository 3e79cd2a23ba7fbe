"""The tables, figures and claims of the DASR paper."""
