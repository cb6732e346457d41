# seckill-rehearse, which is installed with the gateway. It finds what it runs in its own directory.

rehearse: gateway load plain
	@install -m 755 deploy/rehearse.sh build/seckill-rehearse
	@install -m 644 deploy/rehearse.sql build

install-gateway: install-rehearse

install-rehearse: rehearse
	install -D -m 755 -t '$(DESTDIR)$(PREFIX)/lib/seckill' build/seckill-rehearse build/seckill-load
	install -m 644 -t '$(DESTDIR)$(PREFIX)/lib/seckill' build/rehearse.sql build/seckill-plain.sql
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/man/man1' packaging/seckill-rehearse.1
	install -d '$(DESTDIR)$(PREFIX)/bin'
	ln -sf ../../bin/seckill-gateway '$(DESTDIR)$(PREFIX)/lib/seckill/seckill-gateway'
	ln -sf ../lib/seckill/seckill-rehearse '$(DESTDIR)$(PREFIX)/bin/seckill-rehearse'

.PHONY: rehearse install-rehearse
