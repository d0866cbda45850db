import './base.css';
import './controls.css';
import './tree.css';
import './lists.css';
import './meters.css';
import './gpus.css';
import './findings.css';
import './map.css';
