# Table 3's first block on a CPU: `laptop` with RoBERTa-base, lower rates and a shorter pretraining.
profile: roberta
settings:
  exhibits: [table3]
  runs: ["*-finance-10"]
  encoder: FacebookAI/roberta-base
  renaming_tokenizer: sentence-transformers/all-MiniLM-L6-v2  # So that it sits `laptop`'s tests.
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
  batch_size: 8
  pretrain_epochs: 1
  pretrain_examples: 24000
  pretrain_encoder_lr: 0.00006
  pretrain_decoder_lr: 0.0004
  pretrain_dates_renamed: 0.75
  pretrain_dropout: 0.0
  further_patience: 4
  further_epochs: 100
  further_examples: 60000
  further_encoder_lr: 0.00004
  further_decoder_lr: 0.0004
  cold_dropout: 0.0
  dev_checks: 2
  dev_examples: 650
  test_examples: 1000
