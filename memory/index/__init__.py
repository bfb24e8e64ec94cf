"""The search index: embeddings, keyword postings, and all that writes them."""
