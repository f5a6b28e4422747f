"""Model-written lexicons for the Mechanical and Biology sets. Their order fixes the mapping, so only a new version
of those sets may change them."""

_MECHANICAL = """abrasive absorber accelerometer accumulator actuator adapter adhesive aerofoil afterburner agitator
aileron airbrake airframe alloy alternator aluminium ammeter anchor annealing anode anvil arbor armature armor auger
autoclave axle babbitt backlash backplate baffle ballast ballscrew bandsaw barometer barrel baseplate battery bead beam
bearing bedplate bellcrank bellows belt bevel bezel billet blade blower bobbin bogie boiler bollard bolt bonnet boom
booster bore boss brace bracket brake brass brazing broach bronze buckling buffer bulkhead bumper burner burnisher burr
bushing busbar cable caliper calorimeter cam camber camshaft cantilever capacitor capstan carbide carburetor carriage
cartridge casing caster catalyst cathode cavitation centrifuge ceramic chain chamber chamfer chassis chiller chisel
chock choke chromium chuck chute circlip cladding clamp clearance cleat clevis clutch cog cogwheel coil collar collet
combustor commutator compressor condenser conduit cone connector conveyor coolant copper corrosion cotter counterbore
countershaft countersink counterweight coupling cowling cradle crane crank crankcase crankpin crankshaft creep crimp
crossbar crosshead crowbar crucible crusher cutter cyclone cylinder damper dashpot deburring deflector derailleur
derrick detent dial diaphragm die diesel differential diffuser diode dipstick disc distributor dolly dovetail dowel
drawbar drill drivetrain driveshaft drum dryer duct ductility durometer dynamo dynamometer eccentric economizer ejector
elastomer elbow electrode elevator emery enamel encoder endmill engine enthalpy epoxy escapement evaporator excavator
exchanger exhaust expander extruder eyebolt faceplate fairing fan fastener fatigue feeder fender ferrite ferrule
fiberglass fillet filter fin firebox fixture flange flap flowmeter flue flute flux flyball flywheel follower forge fork
forklift foundry frame freewheel friction fulcrum funnel furnace fuse fuselage galvanizing gantry gasket gate gauge
gear gearbox gearshift generator gib gimbal girder gland glowplug governor graphite grate grease grille grinder gripper
grommet groove gudgeon guideway gusset gyroscope hacksaw hammer handbrake handle handwheel hardness harness hasp hatch
headstock heater heatsink helix hinge hitch hob hoist honing hood hook hopper horsepower hose housing hub hubcap hull
hydrant hydraulics hydrometer idler igniter impeller indenter inductor inertia ingot injector inlet insulator intake
intercooler inverter iron jack jackscrew jaw jet jig joint journal joystick keel kerf keyway kiln kingpin knob knuckle
knurl ladle laminate lanyard lapping laser latch lathe leadscrew lever lifter linchpin liner linkage locknut locomotive
louver lubricant lug machining magnet magneto mainspring mallet mandrel manifold manometer martensite mast mesh
micrometer mill mixer modulus mold molybdenum motor mount mudguard muffler nacelle needle neoprene nickel nipple
nitriding nozzle nut nylon odometer oiler orifice oscillator outlet outrigger overdrive packing paddle pallet panel
pawl pearlite pedal pedestal peening pendulum penstock petcock piling pin pincer pinion pintle pipe piston pitman pivot
planer plasma plate platen plenum pliers plug plunger pneumatics polymer poppet port potentiometer preload press probe
propeller protractor pulley pump punch purlin pushrod pylon pyrometer quench quill raceway rack radiator rail ram rasp
ratchet reactor reamer rebar rectifier reducer reel refrigerant regulator relay reservoir resin resistor resonator
retainer rheostat rib rigging rim ring riser rivet robot rocker rod roller rope rotameter rotor router rubber rudder
runner runout saddle sander sandpaper saw scaffold scraper screw screwdriver scriber scrubber seal sealant seam sensor
separator servo setscrew shackle shaft shank shaper shear sheave shell shim shroud shutter sieve silencer silicone
sintering siphon skid slag sledgehammer sleeve slider sling slot sluice snubber socket solder solenoid spacer spanner
spar spark speedometer spigot spindle spline spoiler spoke spool sprag spring sprinkler sprocket sprue spur stabilizer
stamping stanchion starter stator steam steel stiffener stirrup stoker stopcock strainer strap stroke strut stud sump
supercharger superheater suspension swage swarf swashplate swingarm switch swivel synchromesh tachometer tailpipe
tailstock tang tank tap taper tappet tempering template tensioner thermistor thermocouple thermostat thimble thread
throttle thrust thumbscrew tiller timer tire titanium toggle tolerance tongs toolpost tooth torch torque torsion towbar
tractor transaxle transducer transformer transmission tread treadle trolley trunnion truss tube tungsten turbine
turbocharger turbofan turnbuckle turntable turret tuyere undercarriage underframe vacuum valve vane vent venturi
vernier vibration viscosity vise voltmeter volute washer wastegate waterjet wedge weld wheel wheelbase wick winch
windlass wingnut wiper wire workbench workpiece worm wrench yoke zinc"""

_BIOLOGY = """abdomen acetylcholine acrosome actin adenine adenosine adipocyte adrenaline aerobe agar albumin
aldosterone algae allantois allele allergen alveolus amnion amoeba amphibian amygdala amylase anabolism anaphase
androgen angiogenesis angiosperm annelid antenna anther antibody anticodon antigen aorta apoptosis appendix aquaporin
arachnid archaea arginine arteriole artery arthropod asparagine aster astrocyte atrium autophagy autosome autotroph
auxin axon bacillus bacteriophage bacterium bark basophil benthos bicep bile bilirubin biofilm biomass biome biosphere
biotin bivalve bladder blastocyst blastula bract brainstem bronchiole bronchus bryophyte bud bulb cadherin calcitonin
calyx cambium capillary capsid carapace carbohydrate carnivore carotene carpel cartilage caspase catabolism catalase
cecum cellulose centriole centromere centrosome cephalopod cerebellum cerebrum cervix chemokine chemotaxis chiasma
chitin chlorophyll chloroplast cholesterol chondrocyte chordate chorion chromatid chromatin chromosome chrysalis chyme
cilium cisterna clade clathrin clavicle cloaca clone cnidarian coccus cochlea cocoon codon coelom coenzyme cofactor
cohesin collagen colon conifer coral cornea corolla cortex cortisol cotyledon cranium creatine crista crustacean
cuticle cyanobacteria cyclin cysteine cytochrome cytokine cytokinesis cytoplasm cytosine cytoskeleton cytosol dendrite
dentin dermis desmosome detritus diastole diatom dicot diploid disaccharide dopamine dormancy duodenum dynein
echinoderm ecosystem ectoderm ectotherm elastin embryo endocytosis endoderm endometrium endorphin endosome endosperm
endospore endothelium enhancer enterocyte enzyme eosinophil epidermis epiglottis epiphyte epistasis epithelium epitope
erythrocyte erythropoiesis esophagus estrogen ethylene eukaryote exocytosis exon exoskeleton exosome fascia fauna femur
fermentation fern ferritin fetus fibrin fibroblast fibula filament flagellum flatworm flora folate follicle forebrain
fovea frond fructose fungus galactose gallbladder gamete gametophyte ganglion gastrin gastropod gastrula gene genome
genotype genus germination gibberellin gill gizzard glia globulin glomerulus glottis glucagon glucose glutamate
glycerol glycine glycogen glycolysis glycoprotein gonad granulocyte granum guanine gymnosperm habitat haploid haplotype
helicase hematopoiesis heme hemoglobin hemolymph heparin hepatocyte herbivore heterotroph heterozygote hindbrain
hippocampus histamine histidine histone homeobox homeostasis homolog homozygote hormone humerus hybrid hydra hydrolysis
hypha hypocotyl hypothalamus ileum immunity inflorescence insulin integrin interferon interleukin interneuron
interphase intestine intron invertebrate iris islet isoleucine jejunum karyotype kelp keratin ketone kidney kinase
kinesin kinetochore krill lactase lactose lacuna lamella laminin larva larynx lectin legume lemur leptin leucine
leukocyte lichen ligament ligand ligase lignin lipase lipid liposome liver liverwort locus lumen lung lymph lymphocyte
lysine lysosome lysozyme macrophage maltose mammal mandible mantle marrow marsupial maxilla medulla megakaryocyte
meiosis melanin melanocyte melatonin membrane meninges meristem mesentery mesoderm mesophyll metabolite metamorphosis
metaphase methionine methylation microbe microbiome microglia microtubule microvillus midbrain mimicry mitochondrion
mitosis mollusc monocot monocyte morphogen morula moss mucosa mucus muscle mutagen mutation mycelium mycorrhiza myelin
myocardium myocyte myofibril myoglobin myosin necrosis nectar nematocyst nematode nephron nerve neuron neurotoxin
neutrophil niacin niche nociceptor nodule notochord nuclease nucleoid nucleolus nucleosome nucleotide nucleus nymph
omnivore oncogene ontogeny oocyte oogenesis operon opsin organelle organism osmosis ossicle osteoblast osteoclast
osteocyte ovary oviduct ovule ovum oxidase oxytocin palate pancreas papilla paramecium parasite parenchyma patella
pathogen pectin pelvis pepsin peptide pericardium pericarp periosteum peristalsis peritoneum peroxisome petal petiole
phagocyte phagosome pharynx phenotype pheromone phloem phosphatase phospholipid photoreceptor photosynthesis phylogeny
phylum phytochrome phytoplankton pigment pilus pinocytosis pistil pith pituitary placenta plankton plasmid plasmodium
plastid platelet pleura podocyte pollen polymerase polyp polypeptide polyploid pons predator primase primate prion
proboscis progesterone prokaryote prolactin proline promoter prophase prostaglandin protease proteasome protein
proteome protist protoplast protozoa pseudopod pupa pupil purine pylorus pyrimidine pyruvate radicle radula receptor
rectum reflex renin replicon repressor reptile respiration reticulum retina retinol retrovirus rhizoid rhizome
rhodopsin riboflavin ribose ribosome ribozyme rodent rotifer rubisco rumen sacrum saliva sap saprophyte sarcolemma
sarcomere scapula sclera sebum secretin seedling sepal septum serine serotonin serum sinus skeleton somite species
spermatid sphincter spiracle spleen spliceosome sponge sporangium spore sporophyte stamen starch sternum steroid stigma
stolon stoma stomach stroma substrate sucrose symbiont synapse synovium systole tadpole taproot taxon telomerase
telomere telophase tendon tendril tentacle testosterone tetrapod thalamus thallus thiamine thorax threonine thrombin
thylakoid thymine thymus thyroid thyroxine tibia tissue tonoplast tonsil toxin trachea tracheid transcriptome
transferrin transpiration transposon trichome triglyceride trophoblast tropism troponin trypsin tryptophan tuber
tubulin turgor tympanum tyrosine ubiquitin ulna uracil urchin urea ureter urethra uterus vaccine vacuole valine
vasopressin vein venom ventricle venule vertebra vesicle villus virion viroid virus vitamin xanthophyll xylem yeast
yolk zooplankton zoospore zygote zymogen"""

LEXICONS = {"mechanical": tuple(_MECHANICAL.split()), "biology": tuple(_BIOLOGY.split())}
