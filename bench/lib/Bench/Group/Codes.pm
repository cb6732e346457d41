# A crowd redeems one presale code, beside a crowd that hardly ever shares one.
package Bench::Group::Codes;

use strict;
use warnings;

use Bench::Group  qw(claim seckill variant);
use Bench::Method qw(timed);
use Bench::Postgres;
use Bench::Results qw(ratio);

my $USES       = 100_000;
my $FEW_USES   = 31;        # as many as stay in a code's own row
my $MANY_CODES = 10_000;

sub redeem {
    my ($cluster, $codes, $uses) = @_;
    return sub {
        my $postgres = Bench::Postgres->named($cluster)->fresh_sale(starts_at => q{now() + '1 day'});
        $postgres->sql("SELECT seckill_add_codes(1, ARRAY(SELECT generate_series(1, $codes)::text), $uses)");
        my $table = $postgres->send_buyers(
            'sql',
            sql => "SELECT seckill_redeem(\$1, \$2::text, (1 + abs(hashtext(\$2) % $codes))::text) AS result",
            connections => 16,
            timed(20_000)
        );
        $postgres->sql('SELECT sum(used) = (SELECT count(*) FROM seckill.invitations) FROM seckill.codes') eq 't'
          or die "the uses that were spent are not the invitations that were made\n";
        return $table;
    };
}

sub groups {
    return {
        name      => 'codes',
        title     => 'Redeeming presale codes, 16 clients',
        repeats   => 2,
        workloads => [
            seckill('one', 'One code with 100,000 uses', redeem('local', 1, $USES)),
            variant('many', '10,000 codes', redeem('local', $MANY_CODES, $FEW_USES)),
            seckill('one-plain', 'One code with 100,000 uses, plain edition', redeem('plain', 1, $USES)),
            variant('many-plain', '10,000 codes, plain edition', redeem('plain', $MANY_CODES, $FEW_USES)),
        ],
        claims => [
            claim('One code for all / 10,000 codes', ratio('one', 'many'), at_least => 0.7),
            claim('One code for all / 10,000 codes, plain edition', ratio('one-plain', 'many-plain'), at_least => 0.7),
        ],
    };
}

1;
