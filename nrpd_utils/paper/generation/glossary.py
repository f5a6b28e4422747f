"""The model-written glossary of financial terms, read from glossary.toml."""

from nrpd_utils.core.files import read_toml_beside

GLOSSARY: dict[str, str] = read_toml_beside(__file__)  # Each term's description over our line items.
