"""Where rows come from: generators, MNIST and users' files."""
