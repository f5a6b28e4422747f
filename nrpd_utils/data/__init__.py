"""Where examples come from: downloads, SEC filings, FinQA, synthesis and renaming."""
