# All that applies to the plain SQL edition, on PostgreSQL 15 or on the MAJOR that is given. `make test`
# has its regression files, its model test and test/plain/.
plain_tests = sql test/specs test/plain test/model/histories.pl $(patsubst %,test/faults/%.pl,storm standby failover lost_tail) \
	$(patsubst %,test/gateway/%.pl,accounts batching buying entering gates line) \
	$(patsubst %,test/extension/%.pl,encodings events maintenance pgbouncer repeats_and_standby)

test-plain:
	@EDITION=plain $(if $(filter command line,$(origin MAJOR)),scripts/test-postgresql.sh '$(MAJOR)',scripts/test.sh) \
		$(or $(TESTS),$(plain_tests))

.PHONY: test-plain
