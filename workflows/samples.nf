// Turns the checked plan into the files that Nextflow must stage for each sample.

include { fileAt ; folderOf  } from './files'
include { optionsOf ; quoted } from './params'

def firstOf(stems, endings) {
    return [stems, endings].combinations().collect { stem, ending -> fileAt(stem + ending) }.find { path -> path.exists() }
}

// A bare Matrix Market file needs the two files beside it. A web server cannot list a folder, so one there is read as such a file.
def libraryFiles(location) {
    def webFolder = location ==~ /https?:.*\/[^.\/]*\/?/
    def matrix = (webFolder ? firstOf([location.replaceAll('/$', '') + '/matrix.mtx'], ['.gz', '']) : null) ?: fileAt(location)
    if (!(matrix.name ==~ /(?i).*\.mtx(\.gz)?/)) {
        return [matrix: matrix]
    }
    def prefix = matrix.name.replaceAll(/(?i)(matrix)?\.mtx(\.gz)?$/, '')
    def starts = [prefix, prefix + '_', prefix + '.', prefix + '-', ''].collect { start -> folderOf(matrix) + '/' + start }
    def endings = ['.tsv.gz', '.tsv', '.txt.gz', '.txt']
    def features = starts.findResult { start -> firstOf([start + 'features', start + 'genes'], endings) }
    def barcodes = starts.findResult { start -> firstOf([start + 'barcodes'], endings) }
    return features && barcodes ? [matrix: matrix, features: features, barcodes: barcodes] : [matrix: matrix]
}

def demuxOptions(libraries) {
    return libraries.collect { library -> " --demux-column=${quoted(library.demux_column)} --demux-id=${quoted(library.demux_id)}" }.join('')
}

def samplesOf(plan, code) {
    def planned = new groovy.json.JsonSlurper().parseText(plan.getText('UTF-8'))
    planned.warnings.each { warning -> log.warn(warning) }
    def samples = planned.entries.collect { entry ->
        def libraries = entry.libraries.collect { library -> libraryFiles(library.path) }
        def own = entry.assay == 'bulk' ? " --assay bulk --sample=${quoted(entry.sample)}" : demuxOptions(entry.libraries)
        def meta = [id: entry.key, file_name: entry.file_name, assay: entry.assay, code: code, demux: own.toString(), options: optionsOf(params, ['reading', entry.assay]) + own]
        def tables = entry.libraries.findResults { library -> library.demux_table ? fileAt(library.demux_table) : null }
        [meta] + ['matrix', 'features', 'barcodes'].collect { part -> libraries.findResults { library -> library[part] } } + [tables]
    }
    def missing = samples.collectMany { sample -> sample[1] + sample[4] }.unique().findAll { path -> !path.exists() }
    if (missing) {
        error("These files of the samplesheet do not exist: ${missing.take(20).collect { path -> path.toUriString() }.join(', ')}")
    }
    return samples
}
