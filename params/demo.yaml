# A first look, in under 20 minutes on two cores: invented data, and the first two layers of MiniLM.
profile: demo
finqa_source: sample
sec_source: sample
sample_sizes: [600, 30, 70]
numreason_sizes: [6000, 200, 200]
descjargon_sizes: [6000, 200, 200]
jargon_size: 100
max_words: 50
encoder: sentence-transformers/all-MiniLM-L6-v2
encoder_layers: 2
retrieval: lexical
row_text: compact
scaled_scores: true
freeze_embeddings: true
attention_dropout: 0.0
precision: auto
warmup: 0.1
clip: 1.0
pretrain_epochs: 1
pretrain_encoder_lr: 0.0003
pretrain_decoder_lr: 0.0007
pretrain_dropout: 0.0
further_epochs: 2
further_examples: 320
further_encoder_lr: 0.00015
further_decoder_lr: 0.0005
further_dropout: 0.0
dev_checks: 1
