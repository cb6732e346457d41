# Measured groups as text for the terminal, and as Markdown for docs/performance.md and bench/results/.
package Bench::Report;

use strict;
use warnings;

use Exporter   qw(import);
use List::Util qw(max uniq);

use Bench::Results qw(figure medians rate results_of spread);

our @EXPORT_OK = qw(claims_text markdown_parts markdown_tables rounded);

# Three significant digits, with commas.
sub rounded {
    my ($number) = @_;
    my $text = sprintf('%.6f', sprintf '%.3g', $number) =~ s/[.]?0*\z//r;
    1 while $text =~ s/\A(\d+)(\d{3})/$1,$2/;
    return $text;
}

sub range {
    my @ends = @_;
    return join ' to ', uniq map { rounded($_) } @ends;
}

sub verdict {
    my ($claim) = @_;
    my $target  = $claim->{at_least} // $claim->{at_most} // return q{};
    my $sign    = defined $claim->{at_least} ? 1 : -1;
    return 'missed'  if $sign * $claim->{value} < $sign * $target;
    return 'aim met' if defined $claim->{aim} && $sign * $claim->{value} >= $sign * $claim->{aim};
    return 'met';
}

sub claim_row {
    my ($claim) = @_;
    return [ $claim->{label}, (q{}) x 4, 'failed' ] if !defined $claim->{value};

    my $unit    = $claim->{unit} ? " $claim->{unit}" : q{};
    my ($bound) = grep { defined $claim->{$_} } qw(at_least at_most);
    return [
        $claim->{label},
        rounded($claim->{value}) . $unit,
        $claim->{low} == $claim->{high} ? q{} : range(@{$claim}{qw(low high)}),
        $bound ? $bound =~ tr/_/ /r . q{ } . rounded($claim->{$bound}) . $unit : q{},
        $claim->{aim} // q{},
        verdict($claim),
    ];
}

sub claim_rows {
    my @claims = @_;
    return ([ 'Figure', 'Measured', 'Range', 'Target', 'Aim', q{} ], map { claim_row($_) } @claims);
}

sub claims_of {
    my @groups = @_;
    return map { @{ $_->{claims} } } @groups;
}

# Some columns of the claims' table, by number.
sub claims_table {
    my ($columns, @claims) = @_;
    return "None.\n" if !@claims;
    return markdown_table(join(q{}, qw(l r r l l l)[ @{$columns} ]), map { [ @{$_}[ @{$columns} ] ] } claim_rows(@claims));
}

sub claims_text {
    my @groups = @_;
    my @rows   = claim_rows(claims_of(@groups));
    return q{} if @rows == 1;

    my $format = q{};
    for my $column (0 .. $#{ $rows[0] }) {
        $format .= '%-' . max(map { length $_->[$column] } @rows) . 's  ';
    }
    return join q{}, map { sprintf($format, @{$_}) =~ s/ *\z/\n/r } map { [ map { tr/`//dr } @{$_} ] } @rows;
}

# The alignment is a letter for each column: "l" or "r".
sub markdown_table {
    my ($alignment, $header, @rows) = @_;
    my @rule = map { $_ eq 'r' ? '--:' : '---' } split //, $alignment;
    return join q{}, map { '| ' . join(' | ', @{$_}) . " |\n" } $header, \@rule, @rows;
}

# A row for each result, so that sales and refusals stand apart.
sub workload_rows {
    my ($workload, @rounds) = @_;
    my $table = medians(@rounds)->{ $workload->{name} };
    my $label = $workload->{side} eq 'seckill' ? "**$workload->{label}**" : $workload->{label};
    return map {
        [
            $label, "`$_`",
            rounded(rate($table, $_)),
            range(spread(figure($workload->{name}, $_, 'per_second'), @rounds)),
            map { defined($_) ? rounded($_) : q{} } $table->{facts}{server_us}, @{ $table->{$_} }{qw(p50_ms p99_ms)}
        ]
    } results_of($table);
}

sub group_section {
    my ($group) = @_;
    my @rows = map { workload_rows($_, @{ $group->{rounds} }) } @{ $group->{workloads} };
    push @rows, map { [ "`$_`", 'failed', (q{}) x 5 ] } @{ $group->{failed} };
    return "## $group->{title}\n\n`make bench ONLY=$group->{name}`\n\n"
      . claims_table([ 0 .. 5 ], claims_of($group)) . "\n"
      . markdown_table('llrrrrr', [ 'Work', 'Result', 'Per second', 'Range', 'Server µs', 'p50 ms', 'p99 ms' ], @rows);
}

# A peer names the seckill workload that does the same job as its rival.
sub peer_win_rows {
    my ($group) = @_;
    my $tables  = medians(@{ $group->{rounds} });
    my %label   = map { $_->{name} => $_->{label} } @{ $group->{workloads} };
    my @rows;
    for my $peer (grep { $label{ $_->{rival} // q{} } } @{ $group->{workloads} }) {
        my $lead = rate($tables->{ $peer->{name} }) / rate($tables->{ $peer->{rival} });
        push @rows, [ $group->{title}, $peer->{label}, $label{ $peer->{rival} }, rounded($lead) ] if $lead > 1;
    }
    return @rows;
}

# Both rates are those of the round that has the median ratio, so the three figures agree.
sub versus_rows {
    my ($group) = @_;
    my @rows;
    for my $claim (grep { $_->{pair} } claims_of($group)) {
        if (!defined $claim->{value}) {
            push @rows, [ $claim->{work}, q{}, q{}, 'failed', q{} ];
            next;
        }
        my @pairs = sort { $a->[0] / $a->[1] <=> $b->[0] / $b->[1] }
          map { [ map { rate($_) } @{$_}{ @{ $claim->{pair} } } ] } @{ $group->{rounds} };
        push @rows, [ $claim->{work}, (map { rounded($_) } @{ $pairs[ $#pairs / 2 ] }, $claim->{value}), range(@{$claim}{qw(low high)}) ];
    }
    return @rows;
}

sub conditions {
    my ($group) = @_;
    my %is = (%{ $group->{machine} }, %{ $group->{method} });
    return
        "on $is{date} at commit `$is{commit}`: $is{cores} cores ($is{processor}), $is{memory_gib} GiB, "
      . "$is{file_system} with a flush of $is{flush_ms} ms ($is{slow_flush_ms} ms when slowed); "
      . "PostgreSQL $is{postgresql} with `shared_buffers = $is{shared_buffers}`, Redis $is{redis}, "
      . "nginx $is{nginx}, h2o $is{h2o}; "
      . "runs of $is{seconds} s after a warm-up of $is{warm_up_s} s.";
}

# One sentence for each run of the benchmark that has groups on the page.
sub machine_text {
    my @groups = @_;
    my @runs   = uniq map { conditions($_) } @groups;
    return "Measured $runs[0]\n" if @runs == 1;

    my $text = q{};
    for my $run (@runs) {
        my $names = join ', ', map { "`$_->{name}`" } grep { conditions($_) eq $run } @groups;
        $text .= "- $names: measured $run\n";
    }
    return $text;
}

sub falls_short {
    my ($claim) = @_;
    return !defined $claim->{value} || verdict($claim) eq 'missed';
}

# The generated parts of the page, by name.
sub markdown_parts {
    my @groups = @_;
    my @claims = claims_of(@groups);
    my @wins   = map { peer_win_rows($_) } @groups;
    return (
        machine     => machine_text(@groups),
        versus      => markdown_table('lrrrr', [ 'A second', 'seckill', 'Redis stack', 'Ratio', 'Its range' ], map { versus_rows($_) } @groups),
        headlines   => claims_table([ 0 .. 2 ],   grep { $_->{headline} } @claims),
        missed      => claims_table([ 0 .. 3, 5 ], grep { falls_short($_) } @claims),
        'peer wins' => markdown_table('lllr', [ 'Work', 'Peer', 'Beats', 'Times as fast' ], @wins),
    );
}

sub markdown_tables {
    my @groups = @_;
    return join "\n", <<~'TEXT', machine_text(@groups), map { group_section($_) } @groups;
        # Benchmark results

        `make bench-publish` writes this page from the JSON files beside it, which hold every round.
        [Performance](../../docs/performance.md) has the method. "Server µs" is the servers' processor
        time for each answer.
        TEXT
}

1;
