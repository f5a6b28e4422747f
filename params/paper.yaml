# The paper's own settings, and FinQANet as its code has it. Only the precision differs, to use a GPU's tensor cores.
profile: paper
settings:
  encoder: FacebookAI/roberta-large
  retrieval: official
  anonymize_dates: true
  pointer: before
  word_by_word: true
  latest_result_only: true
  first_occurrence: true
  grammar_in_training: false
  precision: auto
  batch_size: 16
  pretrain_epochs: 5
  pretrain_encoder_lr: 0.00002
  pretrain_decoder_lr: 0.00002
  pretrain_dates_renamed: 1
  further_epochs: 100
  further_encoder_lr: 0.00002
  further_decoder_lr: 0.00002
  page_encoder_lr: 0.00002
  page_decoder_lr: 0.0003
