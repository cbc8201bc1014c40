"""Wu et al. (2019) reproduced: SimpleQuestions-Balance, HR-BiLSTM and its adapters, with our model beside them."""
