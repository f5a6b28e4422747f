# The paper's own settings. Nothing that changes the mathematics is switched on.
profile: paper
encoder: FacebookAI/roberta-large
retrieval: official
anonymize_dates: true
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
