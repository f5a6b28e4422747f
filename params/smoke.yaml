# For tests. Every run happens, on a tiny encoder with random weights, so the numbers mean nothing.
profile: smoke
settings:
  finqa_source: sample
  sec_source: sample
  sample_companies: 8
  sample_sizes: [60, 12, 16]
  numreason_sizes: [64, 8, 8]
  descjargon_sizes: [64, 8, 8]
  jargon_size: 8
  encoder: sentence-transformers/all-MiniLM-L6-v2
  encoder_layers: 1
  encoder_width: 32
  retrieval: lexical
  anonymize_dates: true
  row_text: compact
  pointer: before
  scaled_scores: true
  scaled_attention: true
  freeze_embeddings: true
  attention_dropout: 0.0
  precision: fp32
  warmup: 0.1
  clip: 1.0
  pretrain_epochs: 1
  pretrain_encoder_lr: 0.003
  pretrain_decoder_lr: 0.003
  pretrain_dates_renamed: 0.5
  further_epochs: 1
  further_encoder_lr: 0.003
  further_decoder_lr: 0.003
  dev_checks: 1
  guided_generated: 30
  guided_epochs: 1
  guided_pickers: 1
  page_generated: 32
  page_encoder_lr: 0.003
  page_decoder_lr: 0.003
  page_further_epochs: 1
  page_further_sample_epochs: 1
