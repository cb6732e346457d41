# The extension builds with plain PGXS and needs only PostgreSQL's server headers:
#
#     make && make install && make installcheck
#
# demo, test, lint and bench do their own set-up. docs/contributing.md describes them.

EXTENSION = seckill
PG_CONFIG ?= pg_config
.DEFAULT_GOAL := all

-include extension/extension.mk

# Tests named preload* or prepared* need server settings, so only `make test` runs them.
portable_tests = $(filter-out preload% prepared%,$(sort $(basename $(notdir $(wildcard $(1))))))
REGRESS = $(call portable_tests,sql/*.sql)
REGRESS_OPTS = --load-extension=seckill --encoding=UTF8 --no-locale
ISOLATION = $(call portable_tests,test/specs/*.spec)
ISOLATION_OPTS = --inputdir=test --load-extension=seckill --encoding=UTF8 --no-locale
EXTRA_CLEAN += build

# The tests sweep for themselves.
installcheck: export PGOPTIONS += -c seckill.expiry_worker=off

# The JIT has nothing to gain from inlining a purchase, and bitcode would need clang.
override with_llvm = no

PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifneq ($(PGXS),)
include $(PGXS)

# Objects built for one major version must not be linked for another.
$(OBJS): $(wildcard extension/*.h extension/*/*.h) build/postgresql-$(MAJORVERSION).stamp
build/postgresql-$(MAJORVERSION).stamp: FORCE
	@test -e $@ || { mkdir -p build && rm -f build/postgresql-*.stamp && touch $@; }
else
all install installcheck:
	$(error $(PG_CONFIG) found no server headers: install postgresql-server-dev-15, or set PG_CONFIG)
endif

-include gateway/gateway.mk
include $(wildcard bench/*.mk packaging/*.mk test/*.mk)

test:
	@scripts/test.sh $(TESTS)

test-all:
	@scripts/steps.sh $(or $(ONLY),ci slow)

lint:
	@scripts/lint.sh $(FILES)

demo:
	@scripts/demo.sh

bench:
	@bench/run.sh $(ONLY)

.PHONY: test test-all lint demo bench FORCE
