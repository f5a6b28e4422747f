# The paper's data sizes and retrieval on a T4: RoBERTa-base, with the `roberta` profile's rates and rule for stopping.
profile: colab
settings:
  encoder: FacebookAI/roberta-base
  retrieval: official
  anonymize_dates: true
  pointer: before
  scaled_scores: true
  scaled_attention: true
  precision: auto
  warmup: 0.1
  clip: 1.0
  batch_size: 8
  pretrain_epochs: 1
  pretrain_encoder_lr: 0.00006
  pretrain_decoder_lr: 0.0004
  pretrain_dates_renamed: 1
  further_patience: 4
  further_epochs: 100
  further_examples: 60000
  further_encoder_lr: 0.00004
  further_decoder_lr: 0.0004
  cold_dropout: 0.0
  dev_checks: 4
  dev_examples: 1000
  keep_weights: [nrpd-finance-10]
  page_encoder_lr: 0.00003
  page_decoder_lr: 0.0003
