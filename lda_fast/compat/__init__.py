"""Drop-in replacements for scikit-learn's, gensim's and lda's classes, and for MALLET."""
