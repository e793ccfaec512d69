# shellcheck shell=bash disable=SC2154 # run sets $here, $cache and $job.
# Builds and caches the guest's kernel and initramfs. Sourced by run.
#
# Each is built in the job's folder and renamed into place, under a lock, so that a first run that
# is interrupted or has company never leaves half an image.

needed_modules=(virtio_pci virtio_console 9pnet_virtio 9p dummy crc32_generic ib_uverbs rdma_ucm rdma_rxe)
optional_modules=(virtio_net veth macvlan sch_netem sch_tbf siw)

digest() { cksum | cut -d ' ' -f 1; }

kernel_folder() {
  echo "$cache/kernel-$({
    echo "${needed_modules[*]} ${optional_modules[*]}"
    [ -z "${LAB_KERNEL:-}" ] || find "$LAB_KERNEL" \( -name 'vmlinuz-*' -o -name '*.ko*' \) -printf '%p %T@\n' | sort
  } | digest)"
}

debian_kernel_package() {
  LC_ALL=C apt-cache depends linux-image-amd64 2> /dev/null | awk '/Depends: linux-image/ { print $2 }'
}

kernel_is_at_hand() {
  if [ -n "${LAB_KERNEL:-}" ]; then
    [ -d "$LAB_KERNEL/boot" ]
  else
    [ -d "$(kernel_folder)" ] || [ -n "$(debian_kernel_package)" ]
  fi
}

# The kernel is unpacked here and booted through PVH, because unpacking under emulation is slow.
extract_vmlinux() {
  local sectors offset length # From the x86 boot header.
  sectors=$(od -An -tu1 -j497 -N1 "$1")
  offset=$(od -An -tu4 -j584 -N4 "$1")
  length=$(od -An -tu4 -j588 -N4 "$1")
  dd if="$1" iflag=skip_bytes,count_bytes skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) \
    bs=1M status=none | zstd -qdc
}

# build_kernel TARGET: a folder with vmlinux and the modules, numbered in the order of loading.
build_kernel() {
  local tree=${LAB_KERNEL:-$job/package} new=$job/kernel package image release module file count=100
  if [ -z "${LAB_KERNEL:-}" ]; then
    package=$(debian_kernel_package)
    echo "lab: fetching $package, once" >&2
    (cd "$job" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package" && dpkg -x ./*.deb package) ||
      fail "cannot fetch $package. Run apt-get update, or set LAB_KERNEL to an unpacked linux-image package."
  fi
  image=$(find "$tree/boot" -name 'vmlinuz-*' -print -quit)
  release=${image##*/vmlinuz-}
  mkdir -p "$new/modules" "$job/tree/lib"
  extract_vmlinux "$image" > "$new/vmlinux" || fail "cannot unpack a kernel from $tree/boot"
  ln -s "$(realpath "$(find "$tree/" -maxdepth 3 -path '*/lib/modules' -print -quit)")" "$job/tree/lib/modules"
  cd "$job" || fail "cannot enter $job"
  depmod -b "$job/tree" "$release" || fail "cannot index the modules of kernel $release"
  for module in "${needed_modules[@]}" "${optional_modules[@]}"; do
    modprobe -d "$job/tree" -S "$release" -C /dev/null --show-depends "$module" 2> /dev/null ||
      [[ " ${optional_modules[*]} " == *" $module "* ]] || fail "kernel $release has no module $module"
  done > "$job/modules"
  sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' "$job/modules" | awk '!seen[$0]++' | while IFS= read -r file; do
    count=$((count + 1))
    zstd -qdcf "$file" > "$new/modules/$count-$(basename "${file%.ko*}").ko"
  done
  mv "$new" "$1"
  rm -rf "$job/package" "$job"/*.deb
}

# build_initramfs KERNEL_FOLDER TARGET
build_initramfs() {
  local new=$job/initramfs
  mkdir -p "$new/bin"
  cp "$(command -v busybox)" "$new/bin/busybox"
  cp -r "$1/modules" "$new/modules"
  install -m 755 "$here/init" "$new/init"
  (cd "$new" && find . | cpio -o -H newc --quiet) > "$new.cpio"
  mv "$new.cpio" "$2"
}

# Sets $vmlinux and $initramfs, building what the cache lacks.
prepare_image() {
  local kernel
  kernel=$(kernel_folder)
  # shellcheck disable=SC2034 # run reads it.
  vmlinux=$kernel/vmlinux
  initramfs=$kernel/initramfs-$(digest < "$here/init").cpio
  [ -f "$initramfs" ] || (
    flock --wait 900 9 || fail "another run has held $cache/lock for 15 minutes"
    [ -d "$kernel" ] || build_kernel "$kernel"
    [ -f "$initramfs" ] || build_initramfs "$kernel" "$initramfs"
  ) 9> "$cache/lock"
}
