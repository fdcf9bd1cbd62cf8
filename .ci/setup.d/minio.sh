# The S3 server of the store's tests. Each test starts its own, on loopback.
if [ ! -x "$TOOLS/minio/bin/minio" ]; then
    micromamba create -q -y -p "$TOOLS/minio" -c conda-forge minio-server
fi
export PATH="$PATH:$TOOLS/minio/bin"
