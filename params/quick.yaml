# The four methods at 10% of Finance, in 90 CPU minutes: real FinQA, with pretraining on the sample's invented tables.
profile: quick
settings:
  sec_source: sample
  descjargon_sizes: [16000, 500, 500]
  exhibits: [table3]
  runs: ["*-finance-10"]
  encoder: sentence-transformers/all-MiniLM-L6-v2
  retrieval: learned
  anonymize_dates: true
  row_text: compact
  pointer: before
  scaled_scores: true
  scaled_attention: true
  freeze_embeddings: true
  attention_dropout: 0.0
  precision: auto
  warmup: 0.1
  clip: 1.0
  pretrain_epochs: 1
  pretrain_encoder_lr: 0.0002
  pretrain_decoder_lr: 0.0005
  pretrain_dates_renamed: 0.5
  pretrain_dropout: 0.0
  further_epochs: 10
  further_encoder_lr: 0.00015
  further_decoder_lr: 0.0005
  dev_checks: 2
