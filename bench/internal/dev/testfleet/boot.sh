# A host's first process, in mount and UTS namespaces of its own. It takes
# requests on its input, answers each with a line, and ends with its owner.
set -eu
umask 022
cd /

echo "$NAME" >/proc/sys/kernel/hostname
mkdir "$DIR/run"
"$MOUNT" -t tmpfs -o mode=755 tmpfs "$DIR/run"
# Under cgroup v2 an agent asks systemd for its cgroup, so systemd's sockets stay in reach.
for shared in /run/systemd /run/dbus; do
	[ -d $shared ] || continue
	mkdir "$DIR$shared"
	"$MOUNT" --bind $shared "$DIR$shared"
done
"$MOUNT" --no-mtab --move "$DIR/run" /run
mkdir /run/sshd /run/bin
mkdir -m 1777 /run/lock
ln -s "$SUDO" /run/bin/sudo
[ -z "$LAYER" ] || "$MOUNT" -t overlay -o "lowerdir=$LAYER:/usr" overlay /usr
"$MOUNT" -t overlay -o "lowerdir=$DIR/etc:/etc" overlay /etc
case $CHECKOUT in /tmp/*)
	mkdir -p "$DIR$CHECKOUT"
	"$MOUNT" --rbind "$CHECKOUT" "$DIR$CHECKOUT"
esac
"$MOUNT" --rbind "$DIR/tmp" /tmp

# Newer servers would shut out a test that fails a login on purpose.
set -- "$SSHD" -f /etc/sshd_config -e
if "$@" -t -o PerSourcePenalties=no 2>/dev/null; then
	set -- "$@" -o PerSourcePenalties=no
fi
"$@" -t

server=
stop() {
	[ -z "$server" ] || { kill "$server" && wait "$server"; } || :
	server=
}
trap stop EXIT
while read -r request; do
	stop
	if [ "$request" = start ]; then
		"$@" -D </dev/null >&2 &
		server=$!
	fi
	echo done
done
