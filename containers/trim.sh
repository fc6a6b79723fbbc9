# Removes what no stage loads from a site-packages folder, and compiles the rest, as the image may be read-only.
set -eu
cd "$1"
rm -rf numpy/_core/include numpy/_core/lib pyarrow/include pyarrow/src pyarrow/*flight* plotly/labextension
find . -type d -name tests -prune -exec rm -rf {} +
if [ ! -d pandas ] && [ ! -d xgboost ]; then
    # Such a stage uses only SciPy's sparse matrices.
    rm -rf scipy.libs/*openblas* scipy/stats scipy/optimize scipy/special scipy/signal scipy/spatial scipy/interpolate \
        scipy/integrate scipy/io scipy/linalg scipy/ndimage scipy/fft
fi
python3 -m compileall -q -j 0 -x '/plotly/' . > /dev/null
python3 -c "import h5py, pyarrow.compute, pyarrow.csv, scipy.sparse"
