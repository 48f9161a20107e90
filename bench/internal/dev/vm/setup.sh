# Runs once, inside the new image.
set -eu

echo vm >/etc/hostname
echo '127.0.0.1 localhost vm' >/etc/hosts
: >/etc/resolv.conf

# Every user can log in as every other. The keys are good for nothing outside this machine, which has no network.
mkdir -m 700 /etc/skel/.ssh
ssh-keygen -q -t ed25519 -N '' -f /etc/skel/.ssh/id_ed25519
cp /etc/skel/.ssh/id_ed25519.pub /etc/skel/.ssh/authorized_keys
echo "127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/etc/skel/.ssh/known_hosts
cp -a /etc/skel/.ssh /root
useradd --create-home user
useradd --create-home admin
echo 'admin ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/admin

# The jobs write to the second serial port, so that the boot's messages stay apart on the first.
mkdir /checkout
cat >/etc/systemd/system/jobs.service <<'END'
[Unit]
After=ssh.service systemd-logind.service systemd-user-sessions.service
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
ExecStartPre=modprobe virtio_blk
ExecStartPre=mount /dev/vda /checkout
ExecStart=sh -c '/checkout/bin/vm -guest >/dev/ttyS1 2>&1; sync'

[Install]
WantedBy=multi-user.target
END
systemctl enable jobs.service
# The proxies' own services, and what would only slow an emulated boot.
systemctl mask haproxy.service nginx.service getty.target timers.target systemd-udevd.service systemd-udev-trigger.service ldconfig.service
systemd-machine-id-setup
