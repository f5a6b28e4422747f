# A first look, in half an hour on one core: invented data, and the first four layers of MiniLM.
profile: demo
exhibits: [table1, table2, table3, table4, figure3, appendix_c, beyond]
finqa_source: sample
sec_source: sample
sample_sizes: [500, 24, 70]
numreason_sizes: [1200, 100, 100]
descjargon_sizes: [9000, 100, 200]
jargon_size: 100
uniform_size: 1200
max_words: 50
encoder: sentence-transformers/all-MiniLM-L6-v2
encoder_layers: 4
retrieval: lexical
anonymize_dates: true
row_text: compact
scaled_scores: true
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
further_epochs: 2
further_examples: 240
further_encoder_lr: 0.0001
further_decoder_lr: 0.0005
further_dropout: 0.0
dev_checks: 1
guided_generated: 600
guided_epochs: 2
guided_pickers: 1
