"""The recognition methods. Only the classifiers import scikit-learn."""
