# The extension's part of the Makefile.

MODULE_big = seckill
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard extension/*.c extension/*/*.c)))
PG_CPPFLAGS = -iquote extension

EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" seckill.control)
releases := $(shell awk '/^[0-9]/ { print $$1 }' RELEASES)
DATA_built = seckill--$(EXTVERSION).sql $(releases:%=seckill--%--$(EXTVERSION).sql)

sql_parts = $(shell awk '/^[a-z]/ && (NF == 1 || $$2 == "$(1)") { print "extension/sql/" $$1 }' extension/sql/manifest)

seckill--$(EXTVERSION).sql: extension/sql/manifest $(call sql_parts,extension)
	cat $(call sql_parts,extension) >$@

# The steps of one kind, "tables" or "rows", that a release needs: its own, then those of each later one.
update_steps = $(foreach release,$(shell awk '$$1 >= "$(1)" { print $$1 }' RELEASES), \
	$(sort $(wildcard extension/updates/$(release)/$(2)/*.sql)))

# Every part can run again, so an update is the same parts between changes to the old tables and rows.
seckill--%--$(EXTVERSION).sql: seckill--$(EXTVERSION).sql $(wildcard extension/updates/*.sql extension/updates/*/*/*.sql)
	cat extension/sql/begin/extension.sql extension/updates/before.sql $(call update_steps,$*,tables) $< \
		$(call update_steps,$*,rows) extension/updates/after.sql extension/updates/grants.sql | \
		sed '/^COMMENT ON FUNCTION seckill_[a-z_]*\( \|$$\)/i CALL seckill_update.refuse_rivals();' >$@

# The plain SQL edition needs no compiler. Its functions go in PLAIN_SCHEMA.
PLAIN_SCHEMA ?= public

# It installs or updates, from its first release on.
plain_parts = extension/sql/begin/plain.sql extension/updates/before.sql $(call update_steps,0.2.0,tables) \
	$(filter-out %/begin/plain.sql,$(call sql_parts,plain)) $(call update_steps,0.2.0,rows) \
	extension/updates/after.sql extension/updates/grants.sql

plain: build/seckill-plain.sql

build/seckill-plain.sql: FORCE
	@mkdir -p build
	@scripts/plain-script.sh '$(EXTVERSION)' '$(PLAIN_SCHEMA)' $(plain_parts) \
		>$@.$$$$ && mv $@.$$$$ $@ || { rm -f $@.$$$$ && false; }

.PHONY: plain
