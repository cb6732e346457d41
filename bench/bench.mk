# The benchmark's own programs. `make load` builds the load generator alone.

BENCH_CFLAGS = -O2 -g -Wall -D_GNU_SOURCE

load: build/seckill-load
bench-tools: load build/slow-flush.so

build/seckill-load: $(wildcard bench/load/*.[ch])
	@mkdir -p build
	$(GATEWAY_CC) $(BENCH_CFLAGS) -o $@ $(filter %.c,$^) $$(pkg-config --cflags --libs libpq openssl libsodium)

build/slow-flush.so: bench/slow-flush.c
	@mkdir -p build
	$(GATEWAY_CC) $(BENCH_CFLAGS) -shared -fPIC -o $@ $<

# Makes the latest measurements the ones that docs/performance.md and README.md show.
bench-publish:
	@bench/publish.pl

.PHONY: load bench-tools bench-publish
