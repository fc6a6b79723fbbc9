// Finds the model for each assay, and the digests that make -resume notice a change in it or in the code.

include { isOn         } from './params'
include { optionalFile } from './files'

def digestOf(paths) {
    def digest = java.security.MessageDigest.getInstance('SHA-256')
    paths.sort { path -> path.toString() }.each { path -> digest.update(path.bytes) }
    return digest.digest().encodeHex().toString().take(16)
}

def codeDigest() {
    def source = "${projectDir}/src/leukoflow"
    return digestOf(files("${source}/**.{py,html,css,js,gz,gmt}") + files("${source}/data/models/yardstick/*"))
}

// What a folder is for, as leukoflow/store/models.py decides it.
def rolesOf(folder) {
    def authors = [immunic: 'LM22.csv', immucellai: 'paper_marker.rda'].collectMany { role, name ->
        [folder.resolve(role), folder].findAll { own -> own.resolve(name).exists() }.take(1).collect { own -> [role, own] }
    }
    def kind = authors ? '' : new groovy.json.JsonSlurper().parseText(optionalFile(folder.toUriString() + '/model.json').text).kind
    return authors ?: [[kind.tokenize()[0].replace('-', '_'), folder]]
}

def methodOf(assay) {
    def name = assay == 'single_cell' ? 'cell_method' : 'bulk_method'
    return params.containsKey(name) && params[name] ? params[name].toString() : 'leukoflow'
}

// For single_cell, bulk or response: the user's folder or [] for the built-in one, and what the task's meta gains.
def modelFor(stage) {
    def roleOf = { own -> methodOf(own) == 'leukoflow' ? own : methodOf(own) }
    def given = [params.model, params.signature].findAll().join(',').tokenize(',').collectMany { folder -> rolesOf(optionalFile(folder)) }
    def unused = given.find { own -> !['single_cell', 'bulk', 'response'].collect(roleOf).contains(own[0]) }
    def found = given.findAll { own -> own[0] == roleOf.call(stage) }.collect { own -> own[1] }
    if (unused || found.size() > 1) {
        error(unused ? "${unused[1]} is for ${unused[0]}, which this run does not use. A signature needs its method" : "${found.join(' and ')} are for one thing. Give one")
    }
    def folder = found ? found[0] : file("${projectDir}/src/leukoflow/data/models/${roleOf.call(stage)}")
    def layered = stage != 'single_cell' && params.containsKey('layered') && isOn(params.layered)
    def digest = digestOf(folder.listFiles().findAll { path -> path.isFile() })
    return [folder: found ? folder : [], meta: [model: digest, method: methodOf(stage), layered: layered]]
}
