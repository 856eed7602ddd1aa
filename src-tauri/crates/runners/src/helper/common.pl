# What the first process of a container and the helper both need.
use strict;
use warnings;

our $ROOT = '/var/tmp/nightjar';
our $HEARTBEAT = "$ROOT/heartbeat";

# Closes this process's variables, memory and pipes to the commands, which run as the same user.
sub become_private {
    require POSIX;
    my %prctl = (x86_64 => 157, aarch64 => 167, riscv64 => 167, ppc64le => 171, s390x => 172);
    my $PR_SET_DUMPABLE = 4;
    my $call = $prctl{ (POSIX::uname())[4] };
    syscall $call, $PR_SET_DUMPABLE, 0 if $call;
}
