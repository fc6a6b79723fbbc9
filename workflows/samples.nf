// Turns the checked plan into the files that Nextflow must stage for each sample.

include { optionsOf ; quoted } from './params'

def folderOf(path) {
    return path.toUriString().replaceAll('/[^/]*$', '')
}

def fileAt(location) {
    // Nextflow writes paths into the shell scripts that stage them, and does not quote these characters.
    if (location =~ /[$\n\r]/) {
        error("Nextflow cannot stage a path that holds a dollar sign or a line break. Rename ${location}")
    }
    return file(location, glob: false)
}

def optionalFile(location) {
    def path = location ? fileAt(location.toString()) : []
    if (location && !path.exists()) {
        error("${location} does not exist")
    }
    return path
}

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

def eachFile(meta, paths) {
    return (paths instanceof Path ? [paths] : paths).collect { path -> [meta, path] }
}

// Several samples as the input of one task.
def batchOf(samples, model) {
    def metas = samples.collect { sample -> sample[0] }
    def meta = [
        id: "from_${metas[0].id}".toString(),
        keys: samples.collectMany { sample -> [sample[0].id] * sample[1].size() },
        file_names: samples.collectMany { sample -> [sample[0].file_name] * sample[1].size() },
        code: metas[0].code,
        model: model.model,
        options: optionsOf(params, ['reading', 'single_cell']) + metas.collect { own -> own.demux }.join(''),
    ]
    return [meta] + (1..4).collect { part -> samples.collectMany { sample -> sample[part] } }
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
