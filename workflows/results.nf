// Keeps the results folder true to its latest run, as leukoflow/store/outputs.py does for the other runner.

def readJson(path, otherwise) {
    return path.exists() && path.size() ? new groovy.json.JsonSlurper().parseText(path.getText('UTF-8')) : otherwise
}

def manifestOf(outdir) {
    return file(outdir.toString(), glob: false).resolve('pipeline_info/files.json')
}

def listedIn(manifest) {
    return readJson(manifest, []).findAll { name -> !name.startsWith('/') && !name.tokenize('/').contains('..') }
}

def checkOutdir(outdir) {
    def tables = ['composition', 'cell_counts', 'qc', 'samples', 'markers', 'abundance', 'response']
    def names = ['report.html'] + tables.collect { name -> name + '.tsv' } - listedIn(manifestOf(outdir))
    def others = names.findAll { name -> file(outdir.toString(), glob: false).resolve(name).exists() }
    if (others) {
        error("${outdir} holds ${others.join(', ')}, which leukoflow did not write and would overwrite. Move it, or choose another --outdir")
    }
}

def replaceManifest(outdir, fresh) {
    def stale = listedIn(manifestOf(outdir)) - listedIn(fresh)
    stale.each { name -> java.nio.file.Files.deleteIfExists(file(outdir.toString(), glob: false).resolve(name)) }
    manifestOf(outdir).parent.mkdirs()
    manifestOf(outdir).bytes = fresh.bytes
}

// The closing message. Anything without a result makes the exit status 2, but only once all else is published.
def closeWith(runs, refusal) {
    def outcome = [findings: [], problems: []]
    def outdir = params.outdir
    def session = workflow
    def given = params.collectEntries { name, value -> [name, value?.toString()] }
    def described = groovy.json.JsonOutput.toJson([nextflow: workflow.nextflow.version.toString(), profile: workflow.profile, params: given])
    runs.subscribe { _meta, run ->
        outcome.putAll(readJson(run, [:]))
        replaceManifest(outdir, run.resolveSibling('files.json'))
        manifestOf(outdir).resolveSibling('nextflow.json').text = described
    }
    refusal.subscribe { _meta, note -> outcome.problems = [note.getText('UTF-8').trim()] }
    session.onComplete {
        if (session.success && outcome.containsKey('kind')) {
            log.info((outcome.findings + ["Report: ${outdir}/report.html"]).join('\n'))
        }
        if (session.success && outcome.problems) {
            log.error(outcome.problems.join('\n'))
            nextflow.Global.onCleanup { _session -> System.exit(2) }
        }
    }
}
