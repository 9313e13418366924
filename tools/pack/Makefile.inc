## tarn pack.
