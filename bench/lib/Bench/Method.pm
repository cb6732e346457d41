# How long and how often to measure, and how far a smoke run shrinks things.
package Bench::Method;

use strict;
use warnings;

use Exporter     qw(import);
use List::Util   qw(max min);
use Scalar::Util qw(looks_like_number);

our @EXPORT_OK = qw(many_rounds method scaled timed);

my $SMOKE_DIVISOR = 100;

sub setting {
    my ($name, $default) = @_;
    my $value = $ENV{$name} // $default;
    die "$name must be a positive number, not \"$value\"\n" if !(looks_like_number($value) && $value > 0);
    return 0 + $value;
}

sub method {
    my $smoke = $ENV{SMOKE} ? 1 : 0;
    return {
        smoke     => $smoke,
        repeats   => setting('REPEATS',     $smoke ? 1   : 3),
        seconds   => setting('RUN_SECONDS', $smoke ? 0.05 : 1.5),
        warm_up_s => $smoke ? 0 : 0.3,
    };
}

# For a group whose ratios lie close to their targets.
sub many_rounds {
    return (repeats => setting('REPEATS', method()->{smoke} ? 1 : 7));
}

# A count, or a number of seconds, that a smoke run may shrink.
sub scaled {
    my ($number) = @_;
    return method()->{smoke} ? max(1, int $number / $SMOKE_DIVISOR) : $number;
}

# The load generator's options for an ordinary timed run, which ends early if it passes the given
# rate: the generator makes its tokens ahead, so it must know how many.
sub timed {
    my ($max_per_second) = @_;
    my ($seconds, $warm_up_s) = @{ method() }{qw(seconds warm_up_s)};
    return (seconds => $seconds, 'warm-up' => $warm_up_s,
        requests => min(1e9, 1 + int $max_per_second * ($seconds + $warm_up_s)));
}

1;
