"""The tables of a report, each defined once. The pages and the command line only draw them."""
