# A first look: invented data, and the first four layers of MiniLM. Most runs would learn nothing in so short a time, so
# they are made only when asked for.
profile: demo
settings:
  usual_runs: [baseline-finance-10, nrpd_no_description-finance-10, nrpd_no_ssl-finance-10, nrpd-finance-10, rule-*]
  finqa_source: sample
  sec_source: sample
  sample_sizes: [2400, 60, 160]
  numreason_sizes: [1200, 100, 100]
  descjargon_sizes: [4000, 100, 100]
  jargon_size: 100
  uniform_size: 1200
  max_words: 50
  encoder: sentence-transformers/all-MiniLM-L6-v2
  encoder_layers: 4
  retrieval: lexical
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
  batch_size: 8
  pretrain_epochs: 1
  pretrain_encoder_lr: 0.0002
  pretrain_decoder_lr: 0.0005
  pretrain_dates_renamed: 0.5
  pretrain_dropout: 0.0
  further_epochs: 8
  further_examples: 1000
  further_encoder_lr: 0.0001
  further_decoder_lr: 0.0005
  further_dropout: 0.0
  dev_checks: 1
  guided_generated: 600
  guided_epochs: 2
  guided_pickers: 1
  page_generated: 2000
  page_further_epochs: 1
  page_further_sample_epochs: 4
