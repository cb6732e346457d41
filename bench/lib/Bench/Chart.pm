# The charts of docs/performance.md, as SVG.
package Bench::Chart;

use strict;
use warnings;

use Exporter   qw(import);
use List::Util qw(max);

use Bench::Report  qw(rounded);
use Bench::Results qw(figure medians rate spread);

our @EXPORT_OK = qw(rates_svg fairness_svg);

my %COLOUR = (seckill => '#d9480f', peer => '#5c7c99');
my $FAINT  = 'fill="#59636e"';
my $BOLD   = 'font-weight="bold"';

my ($WIDTH, $MARGIN, $ROW_HEIGHT) = (860, 20, 22);

sub text {
    my ($x, $y, $content, $attributes) = @_;
    $content = $content =~ tr/`//dr =~ s/([&<>])/'&#' . ord($1) . ';'/ger;
    return sprintf qq{<text x="%.1f" y="%d" %s>%s</text>\n}, $x, $y, $attributes // q{}, $content;
}

sub box {
    my ($x, $y, $width, $side) = @_;
    return sprintf qq{<rect x="%d" y="%d" width="%.1f" height="14" rx="2" fill="%s"/>\n}, $x, $y - 12,
      max($width, 1), $COLOUR{$side};
}

sub heading {
    my ($y, $title) = @_;
    return text($MARGIN, $y, $title, qq{font-size="16" $BOLD});
}

sub document {
    my ($body, $height) = @_;
    return
        qq{<svg xmlns="http://www.w3.org/2000/svg" width="$WIDTH" height="$height" viewBox="0 0 $WIDTH $height" }
      . qq{font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">\n}
      . qq{<rect width="100%" height="100%" fill="#fff"/>\n$body</svg>\n};
}

sub rate_range {
    my ($group, $workload) = @_;
    return spread(figure($workload->{name}, 'all', 'per_second'), @{ $group->{rounds} });
}

# A bar for each of seckill's and the peers' workloads. Returns them, and where the next may start.
sub rates_section {
    my ($y, $title, $group) = @_;
    my ($bars_x, $bars_width, $time_x) = (320, 360, $WIDTH - $MARGIN);
    my @workloads = grep { $COLOUR{ $_->{side} } } @{ $group->{workloads} };
    my $scale     = $bars_width / max 1, map { rate_range($group, $_) } @workloads;
    my $tables    = medians(@{ $group->{rounds} });

    my $svg = heading($y, $title) . text($time_x, $y, q{Servers' processor time each}, qq{text-anchor="end" $FAINT});
    $y += 6;
    for my $workload (@workloads) {
        my $table  = $tables->{ $workload->{name} };
        my $weight = $workload->{side} eq 'seckill' ? $BOLD : q{};
        my ($from, $to) = map { $bars_x + $_ * $scale } rate_range($group, $workload);
        $y += $ROW_HEIGHT;
        $svg .=
            text($MARGIN, $y, $workload->{label}, $weight)
          . box($bars_x, $y, rate($table) * $scale, $workload->{side})
          . sprintf(qq{<path d="M%.1f %dH%.1f" stroke="#1f2328"/>\n}, $from, $y - 5, $to)
          . text($to + 6, $y, rounded(rate($table)), $weight)
          . text($time_x, $y, rounded($table->{facts}{server_us}) . ' µs', qq{text-anchor="end" $weight});
    }
    return ($svg, $y + 2 * $ROW_HEIGHT);
}

sub rates_svg {
    my (%group) = @_;
    my ($body, $y) = (q{}, 2 * $MARGIN);
    for my $section ([ 'https-orders' => 'Orders a second over HTTPS' ], [ 'https-refusals' => 'Answers a second when sold out' ],
        [ orders => 'Orders a second, in other ways' ])
    {
        my ($name, $title) = @{$section};
        (my $svg, $y) = rates_section($y, $title, $group{$name} // next);
        $body .= $svg;
    }

    my $x = $MARGIN;
    for my $side (qw(seckill peer)) {
        $body .= box($x, $y, 14, $side) . text($x + 20, $y, $side);
        $x += 85;
    }
    return document($body . text(320, $y, 'A bar is the median, and its line the range.', $FAINT), $y + $MARGIN);
}

sub fairness_svg {
    my (%group) = @_;
    my @workloads = @{ $group{fairness}{workloads} // [] };
    my ($x, $scale, $top) = (160, 2.8, 2 * $MARGIN + 30);
    my $bottom = $top + 6 + @workloads * $ROW_HEIGHT;

    my $body = heading(2 * $MARGIN, q{Scripts' share of the units});
    $body .= text($MARGIN, $top + 6 + ($_ + 1) * $ROW_HEIGHT, $workloads[$_]{label}) for keys @workloads;
    for my $column ([ opening_percent => 'At the opening' ], [ returned_percent => 'Units that came back' ]) {
        my ($fact, $title) = @{$column};
        my $y = $top + 6;
        $body .= text($x, $top, $title, $FAINT);
        for my $workload (@workloads) {
            my $percent = medians(@{ $group{fairness}{rounds} })->{ $workload->{name} }{facts}{$fact};
            $y += $ROW_HEIGHT;
            $body .= box($x, $y, $percent * $scale, 'seckill') . text($x + max($percent, 10) * $scale + 6, $y, rounded($percent) . '%');
        }
        $body .= sprintf qq{<path d="M%.1f %dV%d" stroke="#1f2328" stroke-dasharray="3"/>\n}, $x + 10 * $scale, $top + 10, $bottom + 8;
        $x += 350;
    }
    $bottom += 30;
    return document($body . text(160, $bottom, 'The dashed line is their share of the buyers.', $FAINT), $bottom + $MARGIN);
}

1;
