"""The model-written lexicons of the Mechanical and Biology sets, read from lexicons.toml."""

from nrpd_utils.core.files import read_toml_beside

LEXICONS: dict[str, tuple[str, ...]] = {
    domain: tuple(words.split()) for domain, words in read_toml_beside(__file__).items()
}
