"""Choose regression variables and autoregressive orders by information criteria."""
